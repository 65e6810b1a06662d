"""The environment variables that Helm charts and their values give to code. Helm is not run."""
