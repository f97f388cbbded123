import { startShop } from "./src/shop.js";

const { url } = await startShop({
  port: Number(process.env.PORT ?? 3000),
  paymentsUrl: process.env.PAYMENTS_URL,
  dataFolder: process.env.IBNI_DATA_DIR,
});
console.log(`Order Desk is at ${url}`);
