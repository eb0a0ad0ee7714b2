"""What a user's friends have: user-based neighbours, taken from the follow graph."""

from dataclasses import dataclass

from sqlrec.models.shared.knn_settings import Neighborhood
from sqlrec.models.user_knn import COMMUNITY_GRAPH, CommunityGraph, UserKnn, UserKnnSettings
from sqlrec.settings import setting


@dataclass(frozen=True)
class SocialSettings(UserKnnSettings):
    neighborhood: Neighborhood = setting("follows", "Which users count.")
    community_graph: CommunityGraph = setting("follows", COMMUNITY_GRAPH)


class Social(UserKnn):
    Settings = SocialSettings


MODEL = Social
