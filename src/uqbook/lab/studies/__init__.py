"""What each group of chapters asks for, each beside its TOML file of sizes."""
