//! Real browsers on pages served from loopback.

mod comparing;
mod corpus;
mod embedding;
mod flows;
mod hostile;
mod lab;
mod setup;
mod site;
mod webdriver;
