import torch

from unshade.training.optimiser import Muon


def test_muon_takes_the_steps_of_torchs_own():
    torch.manual_seed(0)
    start, gradients = torch.randn(48, 20), torch.randn(3, 48, 20)
    ours, theirs = start.clone(), start.clone()
    reference = torch.optim.Muon([theirs], weight_decay=0.05, adjust_lr_fn="match_rms_adamw")
    for weight, optimiser in ((ours, Muon([ours], torch.float32)), (theirs, reference)):
        optimiser.param_groups[0]["lr"] = 0.1
        for weight.grad in gradients:
            optimiser.step()
    assert (ours - theirs).norm() < 0.05 * (theirs - start).norm()
