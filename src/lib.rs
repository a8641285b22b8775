//! A Terraform and OpenTofu provider for OpenStack.

pub mod commands;
pub mod sandbox;
pub mod settings;
