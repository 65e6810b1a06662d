"""What removing a feature would do. Where it cannot tell whether something is still used, that something stays."""
