"""How long does Urutau take to get going?"""

from statistics import median

from benchmarks import stopwatch
from benchmarks.options import Options
from benchmarks.orders import TABLE
from benchmarks.pipeline import Pipeline

ROWS = 100_000


def run(options: Options) -> None:
    first_rows, validations = [], []
    with options.store.table("postgres", options.rows or ROWS).started() as source:
        for _ in range(options.runs):
            source.forget_readers()
            heap = f"-Xmx{options.heap or '1g'}"
            pipeline = Pipeline(source.server, options.new_lake(), {TABLE: {}}, java_options=heap)
            validate = pipeline.command("validate", "validate")
            validate.require_success()
            validations.append(validate.seconds)
            with (
                source.sending_table() as is_sending,
                pipeline.launched("run", "run", "--until-caught-up") as copy,
            ):
                first_rows.append(stopwatch.follow(copy, is_sending).first_row - copy.began)
    print(
        f"{'start-up':<17} run to the first row read {median(first_rows):.2f} s;"
        f" validate {median(validations):.2f} s"
    )
