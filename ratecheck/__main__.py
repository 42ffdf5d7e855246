from ratecheck.cli import main

raise SystemExit(main())
