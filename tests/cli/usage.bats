load ../support/common

setup() { use_machine; }

@test "every command has help with an example" {
	mapfile -t commands < <(minos --help | sed -En 's/^  ([a-z]+( [a-z]+)?)  .*/\1/p')
	((${#commands[@]} > 8))
	for command in "${commands[@]}"; do
		read -ra words <<<"$command"
		run -0 minos "${words[@]}" --help
		contains "$output" "example: "
		contains "${output#*example: }" "minos $command"
	done
}

@test "wrong usage exits with 2, and suggests what was meant" {
	run -2 minos prdict
	contains "$output" "did you mean 'predict'"
	run -2 minos jobs --jsno
	contains "$output" "did you mean --json"
	run -2 minos show
	run -2 minos show 1 2
	run -2 minos predict x --policy fast
	contains "$output" "perfcentric"
	run -2 minos
}

@test "a failure exits with 1 and names its cause" {
	run -1 minos jobs
	contains "$output" "minos.db: No such file"
	[[ ! -e minos.db ]]
	configure '[node]' 'timeout_s = soon'
	run -1 minos jobs
	contains "$output" "minos.conf:$(wc -l <minos.conf): timeout_s"
	run -0 minos release --all
}

@test "output that cannot be written is a failure" {
	run -1 bash -c 'minos status >/dev/full'
	contains "$output" "cannot write the output"
}
