"""A tiny copy of each planning source's annotation files."""

from stepline.research.datasets.annotated import States

DESCRIPTOR = {"description": "Lift it", "before": ["It is low."], "after": ["It is high."]}
STATES = States(("It is low.",), ("It is high.",))


def niv_video(*steps):
    return {
        "task": "Tyre",
        "steps": [{"action": action, "start": start, "end": end} for action, start, end in steps],
    }


def coin_video(subset, *steps, task="FixBike", number=7):
    annotation = [
        {"id": str(step_id), "label": label, "segment": span} for step_id, label, span in steps
    ]
    facts = {"class": task, "recipe_type": number, "subset": subset, "duration": 30}
    return facts | {"annotation": annotation}


def goal(name, *steps):
    substep = {"start_time": 0, "end_time": 1, "step_description": "Reach"}
    segments = [
        {"start_time": start, "end_time": end, "step_description": text, "segments": [substep]}
        for text, start, end in steps
    ]
    return {"video_uid": name, "end_time": 8, "goal_category": "TEA", "segments": segments}


def guide_task(name):
    steps = [("Serve.", [5, 7]), ("", [3, 4]), (" Wash. ", [1, 2])]
    specific = {
        index: {"guideline_step": text, "bounds": bounds}
        for index, (text, bounds) in enumerate(steps)
    }
    guideline = {"10": "Serve.", "1": "Wash.", "2": "Fry."}
    videos = {name: {"specific_step": specific}}
    return {"query": "How to fry", "guideline_steps": guideline, "videos": videos}


COIN = {
    "a_b": coin_video("training", (11, "lift", [9, 12]), (9, "spin", [1, 2]), (10, "oil", [4, 4])),
    "b": coin_video("testing", (1, "lift", [0, 1]), task="MoveBed", number=8),
}
CHARADES_HEADER = "id,script,actions,length\n"
FILES = {
    "niv": {
        "schema/niv_train.json": {
            "tyre_1": niv_video(("lift", 5, 6), ("brake", 1, 2), ("lift", 3, 4), ("turn", 9, 8)),
            "tyre_2": niv_video(),
        },
        "schema/niv_valid.json": {"tyre_3": niv_video(("turn", 2, 2), ("lift", 3, 4))},
        "schema/niv_task.json": {"Tyre": ["turn", "lift", "brake"]},
        "descriptors_niv.json": {"Tyre": {"lift": DESCRIPTOR}},
    },
    "coin": {
        "coin_train_70.json": [{"a_b": COIN["a_b"]}],
        "coin_test_30.json": [{"b": COIN["b"]}],
        "split_official_ids.json": {"train": ["b", "gone"], "test": ["a_b"]},
        "descriptors_coin.json": {"Fix Bike": {"lift": DESCRIPTOR}},
    },
    "crosstask": {
        "tasks_primary.txt": "1\nMake Tea\nurl\n3\nboil,lift,stir\n\n2\nMake Jam\nurl\n1\nstir\n\n",
        "annotations/1_a_b.csv": "3,6.5,8\n2,1,2\n1,4,4\n3,3,4\n",
        "annotations/2_b.csv": "1,0,1\n",
        "constraints/2_b.csv": "1,5,6\n",
        "videos_val.csv": "2,b,url\n",
        "descriptors_crosstask.json": {"Make Tea": {"lift": DESCRIPTOR}},
    },
    "tacos": {
        "test.json": {
            "s1-d2.avi": {
                "fps": 10,
                "num_frames": 100,
                "timestamps": [[0, 10], [30, 40], [20, 50], [0, 40], [0, 20]],
                "sentences": ["He peels", "He cuts", "He cooks", "She dines", "The man washes"],
            }
        }
    },
    "hirest": {
        "all_data_val.json": {
            "Make Tea": {
                "a_b.mp4": {
                    "v_duration": 9,
                    "steps": [{"heading": "Boil water ", "absolute_bounds": [1, 2]}],
                },
                "b.mp4": {"v_duration": 5, "steps": []},
            }
        },
        "all_data_test.json": {"Make Jam": {"c.mp4": {"v_duration": 5, "steps": []}}},
    },
    "goalstep": {
        "goalstep_train.json": {"videos": [goal("g1", ("Pours tea", 5, 9), ("Boils it", 1, 2))]},
        "goalstep_valid.json": {"videos": [goal("g2", ("Stirs", 1, 2)), goal("g3")]},
    },
    "activitynet": {
        name: {
            "v_a": {
                "duration": 9,
                "timestamps": [[2, 9], [0, 5], [3, 1]],
                "sentences": [" She jumps.", "A man is seen running.", "He sits."],
            }
        }
        for name in ("train.json", "val_1.json", "val_2.json")
    },
    "charades-ego": {
        "Charades_v1_classes.txt": "c000 Sitting down\nc001 Closing a door\nc002 Eating\n",
        "CharadesEgo_v0_test.csv": CHARADES_HEADER
        + 'AB1,"Sit, then\nclose",c001 4 6;c000 0 5;c002 3 3,7.5\nAB2,,,\n',
        "CharadesEgo_v0_egocentric_test.csv": CHARADES_HEADER + "AB1EGO,,c002 1 2,\n",
    },
    "guide": {"all.json": [guide_task("k1")], "val.json": [guide_task("k2")], "other.json": {}},
    "egoexolearn": {
        "splits/ego_train_annotations.bundle": "e1.txt\n",
        "splits/exo_test_annotations.bundle": "e1.txt",
        "semantic_en.json": [{"key": "Cut meat", "value": "1"}, {"key": "Cut egg", "value": "2"}],
        "video_meta_downsampled.json": [
            {"video_uid": "e1", "num_frames": 200.0, "fps": 25.0, "task": "task5"}
        ],
        "coarse_segments_fps25.json": {"e1": [[1, 0, 25], [0, 25, 50], [2, 50, 75], [1, 75, 125]]},
    },
    "youcook2": {
        "youcookii_annotations_trainval.json": {
            "database": {
                "y": {
                    "duration": 9,
                    "subset": "training",
                    "recipe_type": "101",
                    "annotations": [
                        {"segment": [4, 5], "sentence": "Add salt"},
                        {"segment": [3, 3], "sentence": "wait"},
                        {"segment": [1, 2], "sentence": "boil, then drain"},
                    ],
                }
            }
        }
    },
    "captaincook4d": {
        "complete_step_annotations.json": {
            "1_1": {
                "activity_name": "Soup",
                "steps": [
                    {"description": "Stir the pot", "start_time": 5, "end_time": 6},
                    {"description": "Boil water", "start_time": -1, "end_time": -1},
                    {"description": "Lift the lid.", "start_time": 1, "end_time": 2},
                ],
            }
        },
        "recordings_data_split_combined.json": {"val": ["1_1"]},
        "video_information.csv": "recording_id,duration(sec)\n1_1,9.5\n",
        "manuals.json": {"Soup": ["Boil water", "Lift the lid", "Stir the pot"]},
    },
}
