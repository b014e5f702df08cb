# Prints a sweep table of `count` made-up workloads of three sorts, and writes
# each one's power log at the top clock into the current directory.
BEGIN {
	srand(1)
	split("80 15 48", sm)
	split("12 65 38", dram)
	split("900 500 700", watts)
	print "workload,clock_mhz,runtime_s,power_w,sm_util,dram_util,trace"
	for (w = 0; w < count; w++) {
		sort = w % 3 + 1
		s = sm[sort] + 14 * (rand() + rand() - 1)
		d = dram[sort] + 11 * (rand() + rand() - 1)
		level = watts[sort] + 200 * (rand() - 0.5)
		log_file = "w" w ".log"
		print "#Entity POWER" >log_file
		for (t = 0; t < 40; t++)
			print "GPU 0 " level + 160 * (rand() - 0.5) >log_file
		close(log_file)
		share = s / (s + 2 * d) * (0.8 + 0.2 * rand())
		for (mhz = 2100; mhz >= 1300; mhz -= 200)
			print "w" w "," mhz "," 100 * (1 + share * (2100 / mhz - 1)) "," \
				level * mhz / 2100 "," s "," d "," (mhz == 2100 ? log_file : "")
	}
}
