# Symbols and profiles.
