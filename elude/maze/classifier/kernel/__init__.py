"""The animat's rules, compiled. They use integers and IEEE's basic operations only, so all processors agree."""
