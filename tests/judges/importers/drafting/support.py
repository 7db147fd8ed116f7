from judges.importers.drafting.reading import read


def scored(reading):
    return [one.column for judge in reading.judges for one in judge.dimensions]


def scale(reading):
    return reading.judges[0].dimensions[0].scale.model_dump(exclude={"type"}, exclude_none=True)


def doubts(reading):
    return [doubt.key for doubt in reading.doubts]


def answered(reading, number):
    """The reading once its first doubt has been given the answer of that number, from 1."""
    return read(reading.survey, reading.choices.merged(reading.doubts[0].answers[number - 1].choices))
