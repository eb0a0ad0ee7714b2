import sqlrec


class SharedFans(sqlrec.ItemToItem):
    def neighbors(self, interactions):
        others = interactions.rename(columns={"item_id": "similar_id"})
        pairs = interactions.merge(others, on="user_key")
        return pairs.groupby(["item_id", "similar_id"]).size().reset_index(name="score")
