from elasticsearch import Elasticsearch, helpers
from elasticsearch.dsl import Document, FacetedSearch, Index, MultiSearch, Search, UpdateByQuery
from elasticsearch.esql import ESQL
from opensearchpy import OpenSearch

client = Elasticsearch("http://search:9200")


def by_client(day, unknown, names):
    # flow: SEARCH es:products
    # flow: SEARCH es:brands
    client.search(index="products,brands", query={})
    # flow: GET es:products
    client.options(ignore_status=404).get(index="products", id=1)
    # flow: GET es:brands
    client.mget(docs=[{"_index": "brands", "_id": 1}])
    # flow: SEARCH es:brands
    client.msearch(searches=[{"index": "brands"}, {"query": {}}])
    # flow: INDEX es:logs-*
    OpenSearch().index(index=f"logs-{day}", body={})
    # flow: INDEX es:products
    unknown.index(index="products", document={"name": "tea"})
    # flow: UPDATE es:products
    client.update_by_query(index="products")
    # flow: DELETE es:products
    client.delete(index="products", id=1)
    # flow: BULK es:products
    client.bulk(operations=[{"index": {"_index": "products"}}, {"name": "tea"}])
    # flow: REINDEX reads es:products
    # flow: REINDEX writes es:products-v2
    client.reindex(source={"index": "products"}, dest={"index": "products-v2"})
    # no flow: moves no documents
    client.indices.refresh(index="products")
    # no flow: the method's name alone proves nothing
    names.index("products")


def by_helpers(rows):
    # flow: BULK es:products
    helpers.bulk(client, ({"_index": "products", "_source": row} for row in rows))
    # flow: SEARCH es:products
    helpers.scan(client, index="products")
    # flow: REINDEX reads es:products
    # flow: REINDEX writes es:archive
    helpers.reindex(client, "products", "archive")


class Post(Document):
    class Index:
        name = "posts"


def by_dsl():
    # flow: INDEX es:posts
    Post(title="Tea").save()
    # flow: GET es:posts
    post = Post.get(id=1)
    # flow: DELETE es:posts
    post.delete()
    # flow: SEARCH es:posts
    Post.search().filter("term", draft=False)
    # flow: SEARCH es:tags
    Index("tags").search()
    # flow: SEARCH es:comments
    Search().index("comments").query("match_all")[:10].execute()
    # flow: UPDATE es:posts
    UpdateByQuery(index="posts").script(source="ctx._source.likes++").execute()


def query_languages(level):
    client = Elasticsearch("http://search:9200")
    # flow: SEARCH es:logs-*
    # flow: SEARCH es:errors
    # flow: SEARCH es:hosts
    client.esql.query(query=f"FROM logs-*, errors | WHERE source == {level} | LOOKUP JOIN hosts ON host")
    # flow: SEARCH es:visits-2.0
    client.sql.query(query='SELECT EXTRACT(DAY FROM at) FROM "visits-2.0" WHERE index = 1')
    # flow: SEARCH es:clicks
    client.plugins.ppl.query(body={"query": "source=clicks | head 5"})
    # flow: SEARCH es:hosts
    client.esql.query(query=ESQL.from_("hosts").limit(5))
    # flow: SEARCH es:audits
    client.async_search.submit(index="audits")
    # flow: UPDATE es:audits
    Index("audits").updateByQuery().execute()
    # flow: UPDATE es:hosts
    UpdateByQuery().index("hosts").execute()


manuals = Index("manuals")


@manuals.document
class Manual(Document):
    pass


# flow: SEARCH es:manuals
class ManualFacets(FacetedSearch):
    index = "manuals"


def between_indices():
    # flow: INDEX es:manuals
    Manual().save()
    # flow: SEARCH es:manuals
    MultiSearch(index="manuals").add(Search()).execute()
    # flow: SEARCH es:manuals
    # flow: SEARCH es:shelves
    client.search(index="manuals", query={"terms": {"tag": {"index": "shelves", "id": "1", "path": "tags"}}})
    # flow: REINDEX reads es:manuals
    # flow: REINDEX writes es:totals
    client.transform.put_transform(transform_id="t", source={"index": "manuals"}, dest={"index": "totals"})
    # flow: REINDEX reads es:manuals
    # flow: REINDEX writes es:spare
    client.indices.clone(index="manuals", target="spare")
