"""`fastobj train KIND`. A kind that needs more than a Task and its settings has a module here."""

from fastobj_predictor.cli.train.common import Training
from fastobj_predictor.papers.options import InbetweenOptions, PaperOptions

KINDS = {
    "correction": Training("correction", "training.correction:CorrectionTask"),
    "paper": Training("paper", "papers.paper_task:PaperTask", PaperOptions),
    "inbetween": Training("inbetween", "papers.inbetween_task:InbetweenTask", InbetweenOptions),
}
