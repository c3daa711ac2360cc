"""Networks, recipes, the training loop, posterior samples and attacks."""
