"""The subcommands of `leitai`."""
