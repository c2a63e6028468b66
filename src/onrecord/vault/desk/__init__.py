"""What the owner sees and does at the console. Every read here is of one page, never of all."""
