"""Speed and accuracy measurements. They stay outside the package and the tests."""
