"""The settings of a run that follow from its data, its encoder and its start."""

import logging
from collections.abc import Sequence
from math import ceil

from cisan.model.document import Document

from .arguments import ModelArguments, RecipeArguments

RECIPE = {"head_learning_rate": 1e-3, "weight_decay": 0.01}
ENOUGH_STEPS = 700
FEWEST_EPOCHS, MOST_EPOCHS, MOST_WARM_EPOCHS = 6, 20, 10
# A few dozen texts in full batches would give too few steps to learn from.
SMALLEST_BATCH, BATCH, STEPS_IN_AN_EPOCH = 2, 16, 14
LORA_RATE, SMALL_ENCODER_RATE, ENCODER_RATE = 6e-4, 1.5e-4, 5e-5
SMALL_HIDDEN_SIZE = 512
ENOUGH_TO_CHOOSE = 30  # on fewer development texts, the best epoch is a matter of luck

logger = logging.getLogger("cisan")


def with_schedule(
    arguments: RecipeArguments, options: ModelArguments, windows: int, hidden_size: int, is_warm: bool
) -> RecipeArguments:
    batch = min(max(windows // STEPS_IN_AN_EPOCH, SMALLEST_BATCH), BATCH)
    arguments = arguments.with_defaults(RECIPE | {"per_device_train_batch_size": batch})
    steps = ceil(windows / (arguments.train_batch_size * arguments.gradient_accumulation_steps))
    epochs = min(max(round(ENOUGH_STEPS / steps), FEWEST_EPOCHS), MOST_WARM_EPOCHS if is_warm else MOST_EPOCHS)
    whole_rate = SMALL_ENCODER_RATE if hidden_size <= SMALL_HIDDEN_SIZE else ENCODER_RATE
    return arguments.with_defaults(
        {"num_train_epochs": epochs, "learning_rate": LORA_RATE if options.lora_rank else whole_rate}
    )


def keeps_best_epoch(arguments: RecipeArguments, validation: Sequence[Document]) -> bool:
    if not any(document.spans for document in validation):
        logger.warning("the development split has no labels, so the last epoch is kept; give a --validation_file")
        return False
    is_worth_it = arguments.insists_on_best or len(validation) >= ENOUGH_TO_CHOOSE
    return bool(arguments.load_best_model_at_end) and is_worth_it
