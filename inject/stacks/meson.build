# Launch stacks.
