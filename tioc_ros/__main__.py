"""`python -m tioc_ros` is the tioc command."""

from tioc_ros.cli.main import main

raise SystemExit(main())
