"""Run the command line as `python -m scd_ray`."""

from scd_ray.cli import main

main()
