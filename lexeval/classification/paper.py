"""The answers that Chalkidis (2023) published, scored under both matchers."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lexeval._support.display import Displayable, Table
from lexeval._support.download import DownloadError, download
from lexeval._support.home import home
from lexeval._support.progress import progress_bar
from lexeval.classification.options import PaperOptions
from lexeval.classification.run import ClassificationRun
from lexeval.classification.score import score
from lexeval.engine.folder import save
from lexeval.errors import DataError, SetupError
from lexeval.options import takes
from lexeval.report.table_two import mean_pair, pair, printed
from lexeval.scoring.measure import Scores
from lexeval.scoring.published import EIGHT_SHOT, HARMONIC_MEANS, LEGAL_BERT, PUBLISHED, ZERO_SHOT
from lexeval.tasks import LEXGLUE

if TYPE_CHECKING:
    import pandas as pd

REPOSITORY, COMMIT = "coastalcph/zeroshot_lexglue", "d23e81e4a0c5"
URL = f"https://raw.githubusercontent.com/{REPOSITORY}/{COMMIT}/data"
_MATCHERS = ("paper", "strict")


@dataclass(frozen=True, slots=True)
class PaperFile:
    """One file of answers, which is one cell of the paper's Table 2."""

    task: str
    few_shot: bool

    @property
    def name(self) -> str:
        return f"{self.task}_{'few' if self.few_shot else 'zero'}_shot"

    @property
    def system(self) -> str:
        return EIGHT_SHOT if self.few_shot else ZERO_SHOT

    @property
    def path(self) -> str:
        """Where the repository has it, under `data/`."""
        folder, ending = ("few", "_few_shot-8") if self.few_shot else ("zero", "")
        return f"{folder}-shot-predictions/{self.task}_gpt-3.5-turbo_predictions{ending}.jsonl"


FILES = tuple(
    PaperFile(task, few) for few in (False, True) for task in LEXGLUE if not few or EIGHT_SHOT in PUBLISHED[task]
)


@dataclass(frozen=True, repr=False)
class Reproduction(Displayable):
    """`runs` has each file's answers by a name such as `ledgar_zero_shot`, and `missing` why others are not there."""

    runs: Mapping[str, ClassificationRun]
    missing: Mapping[str, str]

    def _scores(self, cell: PaperFile, matcher: str) -> Scores | None:
        return run.rescore(matcher).scores if (run := self.runs.get(cell.name)) else None

    def _reproduced(self, cell: PaperFile) -> bool:
        """Return whether both scores are within 0.1 of a point of the paper's, which rounds some figures twice."""
        scores = self._scores(cell, "paper")
        if scores is None:
            return False
        micro, macro = PUBLISHED[cell.task][cell.system]
        return bool(abs(100 * scores.micro_f1 - micro) < 0.1 and abs(100 * scores.macro_f1 - macro) < 0.1)

    def to_json(self) -> dict[str, Any]:
        results = {}
        for each in FILES:
            if each.name not in self.runs:
                continue
            run = self.runs[each.name]
            micro, macro = PUBLISHED[each.task][each.system]
            results[each.name] = {
                "task": each.task,
                "shots": 8 * each.few_shot,
                "printed": {"micro_f1": round(micro / 100, 3), "macro_f1": round(macro / 100, 3)},
                **{matcher: run.rescore(matcher).scores.to_json() for matcher in _MATCHERS},
                "reproduced": self._reproduced(each),
                "run_dir": run.folder and str(run.folder),
            }
        return {"results": results, "missing": dict(self.missing)}

    def to_pandas(self) -> pd.DataFrame:
        """A row for each file."""
        import pandas as pd

        return pd.json_normalize(list(self.to_json()["results"].values()), sep="_")

    def tables(self) -> list[Table]:
        rows = [self._row(each) for each in FILES]
        zero_shot = [each for each in FILES if not each.few_shot]
        ours = [mean_pair([self._scores(each, matcher) for each in zero_shot], "harmonic") for matcher in _MATCHERS]
        means = [printed(HARMONIC_MEANS[system]) for system in (ZERO_SHOT, LEGAL_BERT)]
        rows.insert(len(zero_shot), ["Harmonic mean", "zero-shot", means[0], *ours, "", means[1]])
        differing = [each.name for each in FILES if each.name in self.runs and not self._reproduced(each)]
        notes = [
            "Micro-F1 / macro-F1 in percent. The paper matcher follows the paper's rules; the strict one reads an "
            "answer as a person would. Majority always gives the most common training label. Legal-BERT is as printed.",
            f"The paper matcher is 0.1 or more from the printed figures for: {', '.join(differing)}."
            if differing
            else "The paper matcher is within 0.1 of the printed figures for every file.",
        ]
        for cause in dict.fromkeys(self.missing.values()):
            notes.append(f"Missing ({cause}): {', '.join(n for n, why in self.missing.items() if why == cause)}.")
        if folder := next(iter(self.runs.values())).folder:
            notes.append(f"Saved as runs in {folder.parent}")
        header = ["Task", "Prompt", "Printed", "Paper matcher", "Strict matcher", "Majority", "Legal-BERT"]
        return [Table("Table 2 of Chalkidis (2023), from ChatGPT's published answers", header, rows, notes, left=2)]

    def _row(self, cell: PaperFile) -> Sequence[str]:
        run, published = self.runs.get(cell.name), PUBLISHED[cell.task]
        scores = [
            *(self._scores(cell, matcher) for matcher in _MATCHERS),
            run.baselines.get("majority") if run else None,
        ]
        ours = map(pair, scores)
        prompt = "8-shot" if cell.few_shot else "zero-shot"
        return [
            LEXGLUE[cell.task].title,
            prompt,
            printed(published[cell.system]),
            *ours,
            printed(published[LEGAL_BERT]),
        ]


@takes(PaperOptions)
def paper(options: PaperOptions) -> Reproduction:
    """Score the answers that Chalkidis (2023) published, under both matchers."""
    data = options.data
    progress = options.progress
    runs = {}
    files, missing = _download_all(progress) if data is None else _find_all(Path(data).expanduser())
    with progress_bar("scoring", len(files), show=progress, unit="file") as bar:
        for cell, file in files.items():
            run = score(cell.task, file, name=cell.system)
            if run.outcomes["null"] == run.n:
                raise DataError(f"every answer in {file} is null. Use the file as {REPOSITORY} has it.")
            run = save(run, Path(options.out, cell.name).expanduser()) if options.out else run
            for matcher in _MATCHERS:
                run.marks(matcher)
            runs[cell.name] = run
            bar.update()
    return Reproduction(runs, missing)


_FilesAndMissing = tuple[dict[PaperFile, Path], dict[str, str]]


def _find_all(folder: Path) -> _FilesAndMissing:
    """Find the files in a clone of the repository or in one folder. Also return why each other file is missing."""
    if not folder.is_dir():
        raise DataError(f"there is no folder {folder}. Pass --data a folder; `lexeval score` reads a single file.")
    files = {}
    for each in FILES:
        places = (
            f"data/{each.path}",
            each.path,
            Path(each.path).name,
            f"{each.name}.jsonl",
            f"paper/{each.name}.jsonl",
        )
        if file := next((folder / place for place in places if (folder / place).is_file()), None):
            files[each] = file
    if not files:
        raise DataError(
            f"{folder} has none of the paper's files. Pass a clone of {REPOSITORY}, or a folder of files named like "
            "ledgar_zero_shot.jsonl and ledgar_few_shot.jsonl."
        )
    return files, {each.name: f"not in {folder}" for each in FILES if each not in files}


def _download_all(progress: bool) -> _FilesAndMissing:
    """Each file is fetched once. After a failure that is not one file's own, only those already here are used."""
    targets = {each: home() / "paper" / COMMIT / each.path for each in FILES}
    wanted = [each for each in FILES if not targets[each].is_file()]
    missing = {}
    failure = ""
    with progress_bar("downloading", len(wanted), show=progress and bool(wanted), unit="file") as bar:
        for each in wanted:
            try:
                if not failure:
                    download(f"{URL}/{each.path}", targets[each])
            except DownloadError as error:
                if error.status == 404:
                    missing[each.name] = "not in the repository"
                else:
                    failure = error.reason
            if failure:
                missing[each.name] = f"cannot be downloaded: {failure}"
            bar.update()
    files = {each: target for each, target in targets.items() if target.is_file()}
    if not files:
        raise SetupError(
            f"cannot download the paper's answers from {URL} ({failure or 'not found'}). Check the connection, or "
            f"clone {REPOSITORY} from GitHub and pass its folder as --data."
        )
    return files, missing
