from lineament_app.cli.main import main

main()
