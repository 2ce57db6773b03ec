from ._model import Model as Model, require_one_target as require_one_target
from ._overlap import Overlap as Overlap
from ._saving import load as load, save as save, to_model as to_model
from ._task import Answers as Answers, Task as Task, task_named as task_named
from .binary._task import Binary as Binary
