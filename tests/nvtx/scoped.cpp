// Annotates itself through NVIDIA's C++ header. The test that runs it compiles it.
#include <nvtx3/nvtx3.hpp>

struct solver {
    static constexpr char const *name{"solver"};
};

struct io {
    static constexpr char const *name{"io"};
    static constexpr uint32_t id{3};
};

static void iterate()
{
    NVTX3_FUNC_RANGE_IN(solver);
    nvtx3::scoped_range_in<solver> read{"read", nvtx3::named_category_in<solver>::get<io>(),
                                        nvtx3::rgb{1, 2, 3}, nvtx3::payload{42}};
}

int main()
{
    nvtx3::unique_range whole{L"whole"};
    iterate();
    nvtx3::mark("converged");
}
