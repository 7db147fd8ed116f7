"""Running a judge over many responses: the one mechanism behind trials, `wanted`, previews and replays."""
