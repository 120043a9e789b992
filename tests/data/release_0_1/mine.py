class Greedy:
    def __init__(self, n_arms, horizon, start=1.0, rate=0.5):
        self.values, self.rate = [start] * n_arms, rate

    def select(self, t, rng):
        return self.values.index(max(self.values))

    def update(self, t, arm, reward):
        self.values[arm] += self.rate * (reward - self.values[arm])


class Cautious:
    def choose(self, tally, t, rng):
        return t if t < len(tally.pulls) else int((tally.means + 0.1 * tally.widths).argmax())


class Last:
    def __init__(self, n_arms):
        self.last = [0.5] * n_arms

    def observe(self, arm, reward):
        self.last[arm] = reward

    def forecast(self, arm):
        return self.last[arm], 0.01
