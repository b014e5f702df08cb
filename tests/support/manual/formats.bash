seeds=$MINOS_TOP/tests/fuzz/seeds
cp "$seeds/analysis/power-dcgmi.txt" dmon.txt
cp "$seeds/analysis/kernels-ncu-long.csv" ncu.csv
cp "$seeds/sweep/plain.csv" sweep.csv
printf '%s\n' t,rail 0,300000 1,350000 >meter.csv
