"""longhop's launchers and sweepers, in the one package that Hydra takes plugins from.

The underscore keeps other Hydra applications from importing this module.
"""

from hydra.core.plugins import Plugins

from longhop.cli import launchers, search, sweepers


class Local(launchers.Local): ...


class Slurm(launchers.Slurm): ...


class Grid(sweepers.Grid): ...


class Search(search.Search): ...


def register() -> None:
    for plugin in Local, Slurm, Grid, Search:
        Plugins.instance().register(plugin)
