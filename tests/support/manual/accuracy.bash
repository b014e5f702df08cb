ln -s "$MINOS_TEST_DATA"/sweeps/* .
