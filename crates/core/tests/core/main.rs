#![expect(clippy::unwrap_used, reason = "this crate is test code")]

mod audit;
mod files;
mod languages;
mod tenancy;
