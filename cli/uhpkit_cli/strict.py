"""Commands that refuse a repeated option, where click would drop all but the last."""

from collections import Counter

import click


class StrictCommand(click.Command):
    """A command whose options that take one value may be given only once."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        _, _, given = self.make_parser(ctx).parse_args(list(args))
        for option, count in Counter(given).items():
            is_flag = isinstance(option, click.Option) and option.is_flag
            if count > 1 and not (option.multiple or is_flag or ctx.resilient_parsing):
                raise click.UsageError(f"Give {option.opts[0]} only once.", ctx)
        return super().parse_args(ctx, args)


class StrictGroup(click.Group):
    """A group of such commands."""

    command_class = StrictCommand
