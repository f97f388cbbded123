//! The publish step, against fakes on loopback and a real Gitea.

mod ci;
mod description;
mod gitea;
mod http;
mod inert;
mod locate;
mod published_api;
mod submit;
mod support;
