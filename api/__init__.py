"""The methods on xarray objects, in memory or on Dask. docs/python.md is the manual.

Each takes a DataArray, or a Dataset with its bounds, and gives a Dataset. The parameters are the
algorithms', in lower case and with the same defaults. `Options` lists those that all share.
"""

try:
    import xarray  # noqa: F401
except ModuleNotFoundError as error:
    if error.name != "xarray":  # it is installed, but lacks something of its own
        raise
    raise ModuleNotFoundError(
        "teleconnect.api needs xarray, which comes with the extra teleconnect[xarray]. Install it "
        'with `pip install ".[xarray]"` in a checkout, or with '
        '`pip install "teleconnect[xarray] @ git+<the repository\'s URL>"`.',
        name="xarray",
    ) from None

from ..core.errors import TeleconnectError
from .associations import eomsap
from .calls import TeleconnectWarning
from .declared import declared_functions
from .inputs import Options
from .maps import composite, correlate, trend
from .patterns import eof, eot, sata
from .regions import correlation_som

__all__ = [
    "Options",
    "TeleconnectError",
    "TeleconnectWarning",
    "composite",
    "correlate",
    "correlation_som",
    "eof",
    "eomsap",
    "eot",
    "sata",
    "trend",
]

# A statistic that is declared in results/declared needs no entry here.
for _name, _function in declared_functions().items():
    globals()[_name] = _function
    __all__ += [_name]
