import pytest
import torch

from stepline.research.grounders.layers import NEVER
from stepline.research.planners.batches import Question, Sizes, Targets, scene_chain
from stepline.research.planners.lattice import best_spans, span_lattice
from stepline.research.planners.network import Scenes
from stepline.research.planners.settings import OsefSettings
from stepline.research.planners.system import PlanningSystem
from stepline.research.registry import find_settings

pytestmark = pytest.mark.usefixtures("one_thread")

SMALL = {"width": 16, "heads": 2, "layers": 1}
INTERFACES = ["token-global", "hard", "hard-video", "soft-video", "soft-cell"]
PLANNERS = ["pdpp", "action-diffusion", "mtid", "kepp", "p3iv", "skip-plan"]
PLANNERS += ["schema", "planllm", "viterbiplannet"]
MODELS = [{"name": "osef", "interface": interface} for interface in INTERFACES]
MODELS += [{"name": name} for name in PLANNERS]
every_model = pytest.mark.parametrize("model", MODELS, ids=lambda model: " ".join(model.values()))


def build(model, horizon=4, front_end=True, seed=0):
    torch.manual_seed(seed)
    settings = find_settings(model["name"])(**SMALL | model)
    front = (
        OsefSettings(**SMALL, spans="endpoints") if front_end and model["name"] != "osef" else None
    )
    system = PlanningSystem(settings, front, Sizes(horizon, 9, 2, 2, 6, 5), (6, 5)).eval()
    # Fresh networks hardly depend on their input, and some layers start at zero.
    for name, tensor in system.state_dict().items():
        if "knowledge" in name:
            tensor.uniform_(0.5 if "counts" in name else -1, 1)
        elif tensor.ndim > 1 and name.endswith("weight"):
            tensor.normal_(std=1.5 / tensor[0].numel() ** 0.5)
    return system


def question(count=8):
    torch.manual_seed(1)
    mask = torch.arange(7) < torch.randint(2, 8, (count, 4, 1))
    return Question(torch.randn(count, 2, 5), 3 * torch.randn(count, 4, 7, 6), mask)


def targets(count=8, horizon=4):
    places = torch.randint(0, 2, (count, horizon, 2))
    span, plan = torch.tensor([[0, 1]] * count), torch.randint(0, 9, (count, horizon))
    return Targets(torch.randint(0, 4, (count,)), span, places, plan, torch.randint(0, 2, (count,)))


def answer(system, asked):
    """The candidates' scores and spans, and the plan, which for OSEF is its logits."""
    evidence = system.locate(asked)
    if system.frozen_lattice is None:
        plan = system.network.plan(asked, evidence, asked.cell_mask)[0].detach()
    else:
        plan = system.plan(asked, evidence, asked.cell_mask).plan
    return evidence.video_scores, evidence.spans, plan


def responsive(model):
    """Random weights whose plans differ between episodes, or no change could show."""
    systems = (build(model, seed=seed) for seed in range(50))
    return next(
        system for system in systems if len(answer(system, question())[2].unique(dim=0)) > 1
    )


def assert_same(found, expected):
    torch.testing.assert_close(found, expected, atol=1e-3, rtol=1e-3)


@pytest.mark.parametrize("is_lift", [True, False])
def test_the_lattice_against_brute_force(is_lift):
    mask = question(20).cell_mask.flatten(0, 1)
    firsts = torch.randn(mask.shape)
    lasts = firsts if is_lift else torch.randn(mask.shape)
    lattice = span_lattice(firsts, lasts, mask)
    for index, count in enumerate(mask.sum(dim=1).tolist()):
        spans = [(i, j) for i in range(count) for j in range(i, count)]
        scores = {(i, j): float(firsts[index, i] + lasts[index, j]) / 2 for i, j in spans}
        found = {
            (i, j): float(lattice[index, i, j])
            for i, j in (lattice[index] > NEVER).nonzero().tolist()
        }
        assert found == pytest.approx(scores)
        assert tuple(best_spans(lattice[index]).tolist()) == max(scores, key=scores.get)


def test_a_scene_chain_cuts_its_span_into_equal_steps():
    chain = scene_chain(torch.arange(9.0).view(1, 9, 1), torch.tensor([[2, 8]]), 3)
    assert chain[0, :, :, 0].tolist() == [[2, 4], [4, 6], [6, 8]]


@every_model
def test_shuffling_the_candidates_shuffles_the_answer(model):
    system, asked, order = responsive(model), question(), [2, 0, 3, 1]
    scores, spans, plan = answer(system, asked)
    shuffled = Question(asked.query, asked.cells[:, order], asked.cell_mask[:, order])
    assert_same(answer(system, shuffled), (scores[:, order], spans[:, order], plan))


@every_model
def test_masked_cells_and_the_batch_change_nothing(model):
    system, asked = responsive(model), question()
    expected = answer(system, asked)
    junk = torch.where(asked.cell_mask[..., None], asked.cells, torch.nan)
    longer = Question(
        asked.query,
        torch.cat([junk, junk], dim=2),
        torch.cat([asked.cell_mask, torch.zeros_like(asked.cell_mask)], dim=2),
    )
    assert_same(answer(system, longer), expected)
    alone = answer(system, Question(*(tensor[3:4] for tensor in asked)))
    assert_same(alone, tuple(tensor[3:4] for tensor in expected))


@pytest.mark.parametrize(
    ("interface", "term", "reaches"),
    [
        ("token-global", "plan", True),
        ("soft-video", "plan", True),
        ("soft-cell", "plan", True),
        ("hard", "plan", False),
        ("hard", "cascade", True),
    ],
)
def test_the_plan_loss_reaches_the_retrieval_scores_unless_selection_is_hard(
    interface, term, reaches
):
    osef = build({"name": "osef", "interface": interface}).network
    osef(question(), targets())[term].backward()
    gradient = osef.lattice.score[0].weight.grad
    assert (gradient is not None and bool(gradient.abs().sum() > 0)) == reaches


def test_the_objective_has_the_papers_terms_and_weights():
    names = ("retrieval", "state", "location", "span")
    unweighted = {"name": "osef"} | {f"{name}_weight": 1.0 for name in names}
    paper, plain = (
        build(model).network(question(), targets()) for model in ({"name": "osef"}, unweighted)
    )
    ratios = {name: (paper[name] / plain[name]).item() for name in paper}
    weights = {"retrieval": 2, "state": 0.1, "location": 1, "span": 0.5, "plan": 1, "cascade": 1}
    assert ratios == pytest.approx(weights)
    only_a = build({"name": "osef", "joint_cascade": False, "span_loss": False}).network
    assert set(only_a(question(), targets())) == {"retrieval", "state", "location", "plan"}


@pytest.mark.parametrize(("film", "token"), [(True, False), (False, True), (False, False)])
def test_the_query_reaches_the_planner_by_film_or_by_its_token(film, token):
    planner = build({"name": "osef", "film": film, "query_token": token}).network.planner
    chain, queries = torch.randn(2, 4, 2, 6), torch.randn(2, 2, 2, 5)
    assert torch.equal(*(planner(chain, query) for query in queries)) == (not film and not token)


@pytest.mark.parametrize("name", PLANNERS)
def test_only_planllm_reads_the_inner_states(name):
    planner = build({"name": name}).network
    chain = torch.randn(8, 4, 2, 6, requires_grad=True)
    sum(planner(Scenes(chain, planner.hints(chain.detach())), targets()).values()).backward()
    is_read = chain.grad.flatten(1, 2).abs().sum(dim=(0, 2)) > 0
    assert is_read[[0, -1]].all()
    assert is_read[1:-1].any() == (name == "planllm")


def test_with_given_evidence_a_planner_gets_the_start_and_the_goal_alone():
    system, asked = build({"name": "planllm"}, front_end=False), question(1)
    asked = Question(asked.query, asked.cells[:, :1], torch.arange(7).view(1, 1, 7) < 5)
    chain = system.hard_chain(asked, system.locate(asked))[0].flatten(0, 1)
    assert torch.equal(chain[[0, -1]], asked.cells[0, 0, [0, 4]])
    assert not chain[1:-1].any()


def test_p3ivs_generator_and_critic_do_not_train_each_other():
    planner = build({"name": "p3iv", "generative": True}).network
    chain = torch.randn(8, 4, 2, 6)
    for term, trains_critic in [("adversarial", False), ("critic", True), ("diversity", False)]:
        planner.zero_grad()
        planner(Scenes(chain, planner.hints(chain)), targets())[term].backward()
        reached = {
            name.split(".")[0]
            for name, weight in planner.named_parameters()
            if weight.grad is not None
        }
        assert (reached == {"critic"}) if trains_critic else ("critic" not in reached and reached)
