/* Kernels of each kind of name, for nvcc. Each is launched from one line of `step`. */
namespace net
{
template <class T, int N> __global__ void scale(T *values)
{
    *values *= N;
}

__global__ void plain(float *)
{
}
} // namespace net

namespace
{
__global__ void hidden(float *)
{
}
} // namespace

static __global__ void local(float *)
{
}

extern "C" __global__ void unmangled(float *)
{
}

template <class Body> __global__ void each(Body body)
{
    body();
}

[[gnu::noinline]] void step(float *values)
{
    net::scale<unsigned long, 3><<<1, 1>>>(nullptr);
    net::plain<<<1, 1>>>(values);
    hidden<<<1, 1>>>(values);
    local<<<1, 1>>>(values);
    unmangled<<<1, 1>>>(values);
    each<<<1, 1>>>([=] __device__() { *values = 1; });
    cudaDeviceSynchronize();
}

int main()
{
    step(nullptr);
}
