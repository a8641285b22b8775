//! Which cloud to use and how to sign in.
