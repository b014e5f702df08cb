#include "tests/unit/unit.h"

#include <sys/sysmacros.h>

#include "gpu/gres.h"

static struct gres read_for(const char *node, const char *slurm_conf,
			    const char *gres_conf)
{
	struct gres gres;

	unit_file("slurm/gres.conf", gres_conf);
	assert_ok(gres_read(unit_file("slurm/slurm.conf", slurm_conf).text,
			    node, &gres, &unit_err));
	return gres;
}

TEST(indexes_follow_the_order_of_gres_conf)
{
	struct gres gres = read_for("n2", "",
				    "NodeName=n1 Name=gpu File=/dev/full\n"
				    "nodename=n[2-3] name=gpu \\\n "
				    "File=\"/dev/zero\" # File=/dev/full\n"
				    "Name=nic File=/dev/full\n"
				    "Name=gpu File=/dev/null,/absent[0-1]\n");

	assert_int_equal(gres.count, 4);
	assert_int_equal(gres.devices[0], makedev(1, 5));
	assert_int_equal(gres.devices[1], makedev(1, 3));
	assert_int_equal(gres.devices[2], 0);
	assert_false(gres.shared || gres.autodetect || gres.sets_gpu_freq);
}

TEST(sharing_is_found_in_either_file)
{
	unit_file("slurm/nodes.conf",
		  "NodeName=n1 Gres=gpu:4,shard:16\nNodeName=n2 Gres=gpu:4\n");
	assert_true(read_for("n1", "Include nodes.conf", "").shared);
	assert_false(read_for("n2", "Include nodes.conf", "").shared);
	assert_true(read_for("n2", "", "Name=mps Count=100").shared);
}

TEST(a_node_can_turn_autodetect_off)
{
	static const char gres_conf[] =
		"NodeName=n1 AutoDetect=off\nAutoDetect=rsmi\n";

	assert_false(read_for("n1", "", gres_conf).autodetect);
	assert_true(read_for("n2", "", gres_conf).autodetect);
}
