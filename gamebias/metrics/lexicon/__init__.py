"""A language's words: finding them, testing them against chance, and reading with them."""
