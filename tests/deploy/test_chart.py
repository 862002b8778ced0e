"""The chart as it renders, and as a real API server takes it."""

import json
import subprocess

import pytest
import yaml

from tests.deploy.cluster import CHART, PRODUCTION
from tests.support.programs import program

EVERY_OPTION = {
    "ingress": {
        "className": "public",
        "http": {"host": "play.example.com", "tlsSecret": "web", "annotations": {"a": "b"}},
        "grpc": {"host": "api.example.com"},
    },
    "gateway": {
        "parentRefs": [{"name": "public"}],
        "http": {"host": "play.example.com"},
        "grpc": {"host": "api.example.com"},
    },
    "networkPolicy": {"enabled": True},
    "boards": {"sprint.json": "{}"},
    "bindAddress": "::",
    "image": {"digest": "sha256:" + "0" * 64},
    "imagePullSecrets": [{"name": "registry"}],
    "redis": {"existingSecret": "own", "persistence": {"storageClass": "fast"}},
    "service": {"type": "LoadBalancer", "annotations": {"a": "b"}},
    "extraVolumes": [{"name": "more", "emptyDir": {}}],
    "extraVolumeMounts": [{"name": "more", "mountPath": "/more"}],
    "podAnnotations": {"a": "b"},
    "podLabels": {"team": "games"},
    "nodeSelector": {"pool": "games"},
    "tolerations": [{"operator": "Exists"}],
}
ALWAYS = {"Deployment", "Service", "ServiceAccount", "PodDisruptionBudget"}
BUNDLED = {"Secret", "StatefulSet"}
MONITORED = {"ServiceMonitor", "PrometheusRule", "ConfigMap"}
ROUTED = {"Ingress", "HTTPRoute", "GRPCRoute"}
ALL_KINDS = ALWAYS | BUNDLED | MONITORED | ROUTED | {"HorizontalPodAutoscaler", "NetworkPolicy"}


def template(*flags, name="scurry", **values):
    command = [program("helm"), "template", name, CHART, *flags, "--values=-"]
    return subprocess.run(command, input=json.dumps(values), capture_output=True, text=True)


def render(*flags, **values):
    done = template(*flags, **values)
    assert done.returncode == 0, done.stderr
    objects = filter(None, yaml.safe_load_all(done.stdout))
    return {f"{item['kind']}/{item['metadata']['name']}": item for item in objects}


def variables(**values):
    pod = render(**values)["Deployment/scurry"]["spec"]["template"]["spec"]
    return {v["name"]: v.get("value") or v["valueFrom"] for v in pod["containers"][0]["env"]}


def installed(release):
    found = release.get(",".join(ALL_KINDS), "--selector=app.kubernetes.io/name=scurry")
    return found.get("items", [])


@pytest.mark.parametrize(
    ("flags", "values", "kinds"),
    [
        ([], {}, ALWAYS | BUNDLED),
        (["--values", PRODUCTION], {}, ALL_KINDS - BUNDLED - ROUTED),
        ([], EVERY_OPTION, ALWAYS | BUNDLED | ROUTED | {"ConfigMap", "NetworkPolicy"}),
    ],
    ids=["default", "production", "every option"],
)
def test_it_installs_upgrades_and_uninstalls_with_no_warning(release, flags, values, kinds):
    release.helm("lint", "--strict", CHART, *flags, "--values=-", given=values)
    release.apply(*flags, **values)
    assert {item["kind"] for item in installed(release)} == kinds

    # With no controller to make the pods, ask whether each would be let in.
    for item in render(*flags, "--namespace", release.namespace, **values).values():
        if item["kind"] in ("Deployment", "StatefulSet", "Pod"):
            spec = item["spec"].get("template", item)["spec"]
            if "volumeClaimTemplates" in item["spec"]:
                spec["volumes"] = [{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}]
            assert spec["automountServiceAccountToken"] is False
            assert spec["containers"][0]["securityContext"]["readOnlyRootFilesystem"]
            assert spec["containers"][0]["resources"]["requests"].keys() == {"cpu", "memory"}
            pod = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "p"}, "spec": spec}
            release.create(pod, "--dry-run=server", "--validate=strict")

    release.apply(*flags, "--set=settings.gameTtl=7d", **values)
    environment = release.pod_spec("deployment/scurry")["containers"][0]["env"]
    assert {"name": "SCURRY_GAME_TTL", "value": "7d"} in environment
    release.helm("uninstall", "scurry")
    assert installed(release) == []


def test_a_pod_that_breaks_the_restricted_standard_would_be_noticed(release):
    with pytest.raises(AssertionError, match="would violate PodSecurity"):
        release.apply(securityContext={"allowPrivilegeEscalation": True})


def test_an_upgrade_keeps_the_key_and_the_password_and_leaves_redis_running(release):
    def state():
        secrets = release.get("secrets", "scurry-api-keys", "scurry-redis")["items"]
        return [s["data"] for s in secrets], release.get("statefulset/scurry-redis")["spec"]

    release.apply()
    before = state()
    release.apply(image={"tag": "next"})
    assert state() == before
    assert render()["Secret/scurry-api-keys"]["data"] != render()["Secret/scurry-api-keys"]["data"]


def test_the_longest_release_name_gives_valid_names(release):
    release.helm("install", "a" * 53, CHART)
    [redis] = release.get("statefulsets")["items"]
    assert len(redis["metadata"]["name"]) <= 52  # Its pods' revision label adds 11.


def test_one_replica_may_keep_games_in_memory_and_never_runs_beside_another(release):
    release.apply()
    notes = release.apply(replicaCount=1, redis={"enabled": False})
    assert "every game ends with the pod" in notes
    assert release.get("deployment/scurry")["spec"]["strategy"] == {"type": "Recreate"}


def test_every_selector_picks_the_pods_that_it_is_meant_for():
    objects = render(
        networkPolicy={"enabled": True}, monitoring={"serviceMonitor": {"enabled": True}}
    )

    def picked(selector, *kinds):
        labels = {
            name: item["spec"].get("template", item)["metadata"]["labels"]
            for name, item in objects.items()
            if item["kind"] in (kinds or ("Deployment", "StatefulSet", "Pod"))
        }
        wanted = selector.get("matchLabels", selector).items()
        return [name for name in labels if wanted <= labels[name].items()]

    spec = {name: item.get("spec") for name, item in objects.items()}
    server, redis = ["Deployment/scurry"], ["StatefulSet/scurry-redis"]
    for name in ("Service/scurry", "Service/scurry-headless", "PodDisruptionBudget/scurry"):
        assert picked(spec[name]["selector"]) == server
    assert spec["Service/scurry-headless"]["clusterIP"] == "None"
    assert picked(spec["Service/scurry-redis"]["selector"]) == redis
    assert picked(spec["NetworkPolicy/scurry"]["podSelector"]) == server
    guard = spec["NetworkPolicy/scurry-redis"]
    assert picked(guard["podSelector"]) == redis
    assert [picked(peer["podSelector"]) for peer in guard["ingress"][0]["from"]] == [server]
    monitored = picked(spec["ServiceMonitor/scurry"]["selector"], "Service")
    assert monitored == ["Service/scurry-headless"]


def test_a_network_policy_with_no_peers_lets_nobody_in():
    policy = render(networkPolicy={"enabled": True, "from": [], "metricsFrom": []})
    [rule] = policy["NetworkPolicy/scurry"]["spec"]["ingress"]
    [peer] = rule["from"]
    assert peer["podSelector"]["matchLabels"]["app.kubernetes.io/component"] == "test"


def test_settings_reach_the_server_as_it_reads_them():
    origins = ["https://a.example.com", "https://b.example.com"]
    settings = {"maxMemoryGames": 10**6, "gameTtl": 0, "httpAllowedOrigins": origins}
    assert variables(settings=settings, bindAddress="::").items() >= {
        ("SCURRY_MAX_MEMORY_GAMES", "1000000"),
        ("SCURRY_GAME_TTL", "0"),
        ("SCURRY_HTTP_ALLOWED_ORIGINS", ",".join(origins)),
        ("SCURRY_GRPC_ADDRESS", "[::]:50051"),
    }


@pytest.mark.parametrize("url", ["redis://r", "rediss+sentinel://a,b/games", "redis+cluster://a,b"])
def test_an_outside_redis_takes_the_place_of_the_bundled_one(url):
    assert "StatefulSet/scurry-redis" not in render(externalRedis={"url": url})
    assert variables(externalRedis={"url": url})["SCURRY_REDIS_URL"] == url


def test_a_secret_may_hold_the_whole_url():
    given = variables(externalRedis={"existingSecret": "own"})
    assert given["SCURRY_REDIS_URL"] == {"secretKeyRef": {"name": "own", "key": "url"}}
    assert "SCURRY_REDIS_PASSWORD" not in given


@pytest.mark.parametrize(
    ("values", "complaint"),
    [
        ("replicaCuont=3", "replicaCuont"),
        ("redis.persistence.sise=1Gi", "sise"),
        ("settings.gameTTL=1d", "gameTTL"),
        ("settings.gameTtl=soon", "gameTtl"),
        ("resources.limit.cpu=1", "limit"),
        ("externalRedis.url=redis.example.com", "url"),
        ("redis.enabled=false", "Several replicas or workers need Redis"),
        ("redis.enabled=false,replicaCount=1,autoscaling.enabled=true", "need Redis"),
        ("redis.enabled=false,replicaCount=1,settings.workers=2", "need Redis"),
        ("settings.redisConfirmReplicas=1", "no write would ever be confirmed"),
        ("externalRedis.url=redis://:hunter2@r", "has a password"),
        ("autoscaling.enabled=true,autoscaling.minReplicas=11", "must not be above"),
        ("auth.allowAnonymous=true,auth.existingSecret=own", "not both"),
        ("tls.clientCASecret=ca", "needs tls.existingSecret"),
        ("gateway.http.host=example.com", "needs gateway.parentRefs"),
        ("monitoring.alerts.enabled=true", "needs monitoring.serviceMonitor"),
    ],
)
def test_a_mistake_in_the_values_is_refused_by_name(values, complaint):
    done = template("--set", values)
    assert done.returncode == 1
    assert complaint in done.stderr
