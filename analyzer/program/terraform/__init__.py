"""The environment variables that Terraform gives to code. It reads no state, and asks no provider."""
