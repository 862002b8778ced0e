"""Train a linear policy with REINFORCE, in seconds on one core, and test it on the random bot.

python examples/train_agent.py [BOARD] [GAMES]
"""

import sys

import numpy as np

from scurry_service import rl

LEARNING_RATE = 0.05
TEST_GAMES = 1000

board = sys.argv[1] if len(sys.argv) > 1 else "viva-topo"
training_games = int(sys.argv[2]) if len(sys.argv) > 2 else 5000
env = rl.env(board)
env.reset(seed=0)
rng = np.random.default_rng(0)
inputs = env.observation_space("player_0")["observation"].shape[0] + 1
weights = np.zeros((env.action_space("player_0").n, inputs))


def play(learner, exploring):
    """One game against a random player: the learner's reward, and the gradient of its choices."""
    gradient = np.zeros_like(weights)
    env.reset()
    while not env.terminations[learner]:
        seen = env.observe(env.agent_selection)
        legal = np.flatnonzero(seen["action_mask"])
        if env.agent_selection != learner:
            env.step(legal[rng.integers(len(legal))])
            continue
        features = np.append(seen["observation"], 1)
        scores = weights[legal] @ features
        odds = np.exp(scores - scores.max())
        odds /= odds.sum()
        choice = rng.choice(len(legal), p=odds) if exploring else odds.argmax()
        gradient[legal] -= np.outer(odds, features)
        gradient[legal[choice]] += features
        env.step(legal[choice])
    return env.rewards[learner], gradient


baseline = 0.0
for game in range(training_games):
    reward, gradient = play(f"player_{game % 2}", exploring=True)
    weights += LEARNING_RATE * (reward - baseline) * gradient
    baseline += (reward - baseline) / 100

shares = [(play(f"player_{game % 2}", exploring=False)[0] + 1) / 2 for game in range(TEST_GAMES)]
margin = 1.96 * np.std(shares) / np.sqrt(TEST_GAMES)
print(f"After {training_games} games it wins {np.mean(shares):.1%} ± {margin:.1%} against random.")
