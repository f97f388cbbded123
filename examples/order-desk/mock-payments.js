import { listen } from "./src/http.js";
import { mockPayments } from "./src/mock-payments.js";

const { url } = await listen(mockPayments(), Number(process.env.PORT ?? 3001));
console.log(`Mock payments is at ${url}`);
