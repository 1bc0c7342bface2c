"""The cast around a shop: the agent `analyst` holds each action that is signed, and `approver` decides for it."""

from apps.accounts.services import Person, add_user, create_user_key
from tests.support.cast import OPERATOR, Caller, define


class Desk:
    def __init__(self, people, shop, **action):
        self.people, self.shop, self.actions, self.profile = people, shop, [], {"approvers": ["approver"]}
        self.sign(**action)
        self.agent = people.agent

    def sign(self, **action):
        self.actions = sorted({*self.actions, self.shop.sign(**action)["name"]})
        self.define_agent()

    def define_agent(self, **profile):
        self.profile |= profile
        define({"kind": "agent", "name": "analyst", "owner": "owner", "actions": self.actions, **self.profile})

    def person(self, name, *roles, **more):
        add_user(OPERATOR, Person(name=name, roles=list(roles), **more))
        return Caller(create_user_key(OPERATOR, name))

    def ask(self, action, key=None, values=None, **more):
        return self.agent.post(f"/actions/{action}/invocations", key=key or {}, values=values or {}, **more)

    def prepare(self, item=1, price="25", **more):
        return self.ask("set_price", {"id": item}, {"price": price}, **more)

    def confirm(self, prepared, **more):
        assert prepared.status == "success", prepared
        return self.on(prepared, "confirm", hash=prepared.data["hash"], **more)

    def on(self, reply, move, **body):
        return self.agent.post(f"/invocations/{reply.data['invocation']}/{move}", **body)

    def park(self, *arguments, **more):
        parked = self.confirm(self.prepare(*arguments, **more))
        assert parked.data["state"] == "parked", parked
        return parked

    def decide(self, parked, decision="approve", who=None, **more):
        body = {"decision": decision, "hash": parked.data["hash"], **more}
        return (who or self.people.approver).post(f"/inbox/{parked.data['item']}/decision", **body)

    def perform(self, prepared):
        """Takes it to its end, through approval if that is needed."""
        confirmed = self.confirm(prepared)
        last = self.decide(confirmed) if confirmed.status == "pending" else confirmed
        assert (last.data or {}).get("state") == "performed", last
        return prepared

    def read(self, reply):
        return self.agent.get(f"/invocations/{reply.data['invocation']}").data

    def state(self, reply):
        return self.read(reply)["state"]

    def price(self, item=1):
        return float(self.shop.sql(f"SELECT price FROM item WHERE id = {item}")[0][0])

    def items(self):
        return self.shop.sql("SELECT * FROM item ORDER BY id")

    def events(self):
        return [act["event"] for act in reversed(self.people.auditor.get("/acts").data["acts"])]


def changes(reply):
    return [(each["attribute"], each["before"], each["after"]) for each in reply.data["diff"]]
