"""The CISAN paper's own figures."""

# F1 on CEC, Financial and SemEval.
F1 = {
    "idcnn-crf": (68.26, 71.81, 68.59),
    "bilstm-crf": (68.74, 74.75, 73.20),
    "cnn-bilstm-crf": (71.68, 74.31, 74.20),
    "csnn-static": (70.61, 74.59, 73.71),
    "cisan-static": (72.49, 75.99, 74.20),
    "csnn": (74.61, 76.23, 75.69),
    "cisan-1": (75.26, 76.07, 77.65),
    "cisan-2": (75.93, 76.70, 77.26),
    "cisan-3": (74.45, 76.29, 77.14),
    "cisan-4": (75.27, 77.09, 77.35),
}

# Its financial corpus is counted by its training split.
STATISTICS = {"texts": ("1,026", "1,900", "1,003"), "commonest event length": ("2", "4", "1")}
