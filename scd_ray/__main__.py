from scd_ray.cli import main

main()
