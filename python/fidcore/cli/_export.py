"""`fidcore export`."""

from argparse import Namespace

from fidcore._files import replace_file
from fidcore.cli._files import check_outputs, open_model
from fidcore.cli._output import Outcome
from fidcore.io._files import File, naming_file

_LANGUAGES = {".c": "c", ".py": "python", ".txt": "formula", "": "formula"}


def run(options: Namespace) -> Outcome:
    check_outputs([], {"-o": options.output}, File(str(options.model), options.model))
    model = open_model(options.model)
    suffix = options.output.suffix.lower() if options.output else ""
    match options.format or _LANGUAGES.get(suffix):
        case "c":
            text = model.to_c(options.name)
        case "python":
            text = model.to_python(options.name)
        case "formula":
            text = model.to_formula() + "\n"
        case _:
            raise ValueError(f"-o does not know {suffix}; name a .c or .py file, or pass --format")
    if not options.output:
        return Outcome(text.encode(), [])
    with naming_file(options.output):
        replace_file(options.output, text)
    return Outcome("", [f"wrote the model to {options.output}"])
