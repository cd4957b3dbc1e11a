"""What `import rankwire` offers."""
