# A node whose meter follows its temperature, already calibrated.
zone=$PWD/sys/class/thermal/thermal_zone0
mkdir -p "$zone"
echo x86_pkg_temp >"$zone/type"
printf '%s\n' '[host]' "sysfs_dir = $PWD/sys" "meter = $PWD/microwatts" \
	'meter_includes_gpus = no' >>"$MINOS_CONF"
for degrees in 30 40 50 60 70; do
	echo "${degrees}000" >"$zone/temp"
	echo "$((100 + 2 * degrees))000000" >microwatts
	minos model collect --benchmark "at $degrees" --seconds 0.4 --period-ms 20 >>node.csv
done
